# Makes a libvirt box from a cloud image, which stays as it was published.
#
# A second disk holds cloud-init's NoCloud seed, which adds Vagrant's account. As part of the box it is
# uploaded to the storage pool, so QEMU can read it on any hypervisor; a CD-ROM in the user's home it could not.
require "json"
require "open3"
require "vagrant/util/which"
require_relative "error"

module Gpuprov
  module CloudImage
    # The first to take a box of several disks, and to read their sizes rightly.
    OLDEST_PLUGIN = Gem::Version.new("0.5.3")

    class << self
      # Vagrant replaces its well-known key at the first login.
      def seed
        keys = Vagrant.source_root.join("keys/vagrant.pub").readlines(chomp: true)
        account = { name: "vagrant", shell: "/bin/bash", sudo: "ALL=(ALL) NOPASSWD:ALL", ssh_authorized_keys: keys }
        {
          "meta-data" => "instance-id: gpuprov\nlocal-hostname: gpuprov\n",
          "user-data" => "#cloud-config\n#{JSON.generate(users: [account], manage_etc_hosts: "localhost")}\n"
        }
      end

      def check_tools
        unless Vagrant::Util::Which.which("qemu-img")
          raise Error, "a cloud image needs qemu-img: install qemu-utils, or qemu-img on EL and Fedora"
        end

        plugin = Gem::Specification.find_all_by_name("vagrant-libvirt").map(&:version).max
        return unless plugin && plugin < OLDEST_PLUGIN

        raise Error, "a cloud image needs vagrant-libvirt #{OLDEST_PLUGIN} or later, not #{plugin}. " \
                     "Upgrade it, or use a box of your own."
      end

      # Returns the box, which it writes beside the image. `title` is the image's name in errors.
      def pack(image, title)
        directory = File.dirname(image)
        check_format(image, title)
        seed.each { |name, text| File.write(File.join(directory, name), text) }
        # Vagrant needs bsdtar anyway, so no other program has to be installed for the ISO.
        run(directory, *%w[bsdtar -cf seed.iso --format iso9660 --options volume-id=cidata], *seed.keys)
        run(directory, *%w[qemu-img convert -f raw -O qcow2 seed.iso seed.img])
        disks = [File.basename(image), "seed.img"]
        metadata = { provider: "libvirt", disks: disks.map { |path| { path: path } } }
        File.write(File.join(directory, "metadata.json"), JSON.generate(metadata))
        run(directory, *%w[bsdtar -cf image.box metadata.json], *disks)
        File.join(directory, "image.box")
      end

      private

      def check_format(image, title)
        info = JSON.parse(run(File.dirname(image), "qemu-img", "info", "--output=json", image))
        return if info["format"] == "qcow2" && !info["backing-filename"]

        raise Error, "#{title} is not a qcow2 image without a backing file. " \
                     "If it is a disk, `qemu-img convert -O qcow2` makes one of it."
      end

      def run(directory, *command)
        output, errors, status = Open3.capture3(*command, chdir: directory)
        status.success? ? output : raise(Error, "#{command.first} failed: #{errors}")
      end
    end
  end
end
