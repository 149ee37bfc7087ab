# Prints what Vagrant makes of the project in $VAGRANT_CWD, for each machine and provider. It starts nothing.
require "json"
require "vagrant"

env = Vagrant::Environment.new
described = env.machine_names.product(%i[libvirt virtualbox]).to_h do |name, provider|
  config = env.vagrantfile.machine_config(name, provider, env.boxes, nil, false)[:config]
  vm, own = config.vm, config.vm.get_provider_config(provider)
  details = provider == :libvirt ? { memory: own.memory, pci: own.pcis } : { changes: own.customizations }
  details[:disks] = provider == :libvirt ? [*own.machine_virtual_size] : vm.disks.map { |disk| disk.size.to_i }
  details[:provisioners] = vm.provisioners.size
  ["#{name} #{provider}", { box: vm.box, url: vm.box_url, sha256: vm.box_download_checksum, **details }]
end
puts JSON.generate(described)
