/* Prints what a library's function returns for the argument 0. The environment names the two.
 *
 * A host that has gcc only for DKMS lacks the C library's headers and start files, so this uses neither.
 */

void *dlopen(const char *file, int mode);
void *dlsym(void *library, const char *name);
char *dlerror(void);
char *getenv(const char *name);
int dprintf(int descriptor, const char *format, ...);
void _exit(int status);

enum { RTLD_NOW = 2 };

__attribute__((force_align_arg_pointer)) void _start(void) {
    void *library = dlopen(getenv("LIBRARY"), RTLD_NOW);
    int (*function)(unsigned) = library ? (int (*)(unsigned))dlsym(library, getenv("FUNCTION")) : 0;
    if (!function) {
        dprintf(2, "%s\n", dlerror());
        _exit(1);
    }
    dprintf(1, "\nreturned %d\n", function(0));
    _exit(0);
}
