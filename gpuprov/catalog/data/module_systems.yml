# Where `modulefiles: auto` writes, by the package that is installed. Ubuntu is taken to match Debian.
module_systems:
  lmod-debian: {manager: apt, package: lmod, directory: /etc/lmod/modules, evidence: "Debian's lmod 8.6.19"}
  modules-debian:
    {manager: apt, package: environment-modules, directory: /etc/environment-modules/modules,
     evidence: "Debian's environment-modules 5.2.0"}
  modules-el: {manager: dnf, package: environment-modules, directory: /etc/modulefiles, evidence: envmodules/modules' spec file}
  lmod-el: {like: modules-el, package: Lmod, unconfirmed: directory, evidence: packages.fedoraproject.org for EPEL 9}
