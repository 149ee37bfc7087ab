// Stands in for NVIDIA's module: binds to QEMU's PCI test device and shows what the real one shows.
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>

#include "version.h"

static const struct pci_device_id cards[] = {{PCI_DEVICE(0x1b36, 0x0005)}, {}};
static const struct file_operations operations = {.owner = THIS_MODULE};
static struct miscdevice node = {
    .minor = MISC_DYNAMIC_MINOR, .name = "nvidia0", .fops = &operations, .mode = 0666};
// The real one belongs to a module of its own, nvidia-uvm.
static struct miscdevice uvm = {
    .minor = MISC_DYNAMIC_MINOR, .name = "nvidia-uvm", .fops = &operations, .mode = 0666};

static int show_version(struct seq_file *file, void *unused) {
  seq_puts(file, "NVRM version: NVIDIA UNIX x86_64 Kernel Module  " DRIVER_VERSION "  stand-in\n");
  return 0;
}

static int take_card(struct pci_dev *card, const struct pci_device_id *id) {
  struct proc_dir_entry *top = proc_mkdir("driver/nvidia", NULL);

  proc_create_single("version", 0444, top, show_version);
  proc_mkdir(pci_name(card), proc_mkdir("gpus", top));
  return misc_register(&node) ?: misc_register(&uvm);
}

static void release_card(struct pci_dev *card) {
  misc_deregister(&uvm);
  misc_deregister(&node);
  remove_proc_subtree("driver/nvidia", NULL);
}

static struct pci_driver stand_in = {
    .name = "nvidia", .id_table = cards, .probe = take_card, .remove = release_card};

module_pci_driver(stand_in);
MODULE_DEVICE_TABLE(pci, cards);
MODULE_VERSION(DRIVER_VERSION);
MODULE_LICENSE("Dual MIT/GPL");
