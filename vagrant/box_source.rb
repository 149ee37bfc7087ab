# Where a machine's box comes from, and how its download is checked.
require "digest"
require "fileutils"
require "tmpdir"
require "vagrant/util/downloader"
require_relative "cloud_image"
require_relative "error"

module Gpuprov
  class BoxSource
    KEYS = %w[name url image checksums sha256].freeze
    ALGORITHMS = { 64 => :sha256, 128 => :sha512 }.freeze

    # `box` is an entry of boxes.yml, or `box` in settings.yml.
    def initialize(os, box)
      @os = os
      @name, @url, @image, @checksums, @sha256 = box.values_at(*KEYS)
    end

    # Vagrant knows a downloaded box by its name alone, so another file must get another name.
    def name
      return @name if @name

      built = File.mtime(location).to_f if File.file?(location)
      inputs = [location, @sha256, built, *@checksums, *(CloudImage.seed.values if @image)]
      "gpuprov-#{@os}-#{Digest::SHA256.hexdigest(inputs.inspect)[0, 8]}"
    end

    def configure(vm)
      vm.box = name
      vm.box_url = location
      expect(vm, @sha256) if @sha256
    end

    # Runs before `up` looks for the box. Vagrant fetches a ready box itself, and only needs the sum.
    def prepare(machine)
      return if machine.box || machine.config.vm.box != name

      CloudImage.check_tools if @image
      Dir.mktmpdir("gpuprov", machine.env.tmp_path) do |scratch|
        sum = @sha256 || (published_sum(machine, scratch) if @checksums)
        expect(machine.config.vm, sum) if sum
        add_image(machine, scratch, sum) if @image
      end
    end

    private

    def location
      @image || @url
    end

    def file_name
      File.basename(location.include?("://") ? location.sub(/[?#].*/, "") : location)
    end

    def algorithm(sum)
      ALGORITHMS.fetch(sum.size, :sha256)
    end

    def expect(vm, sum)
      vm.box_download_checksum_type = algorithm(sum).to_s
      vm.box_download_checksum = sum
    end

    # Ubuntu and Debian write `SUM *FILE` or `SUM  FILE`, and Rocky `SHA256 (FILE) = SUM`.
    def published_sum(machine, scratch)
      list = File.binread(download(machine, @checksums, File.join(scratch, "checksums")))
      sums = list.scan(/^(\h{64}|\h{128}) [ *](.+?)\r?$/).map(&:reverse).to_h
      sums.merge!(list.scan(/^SHA\d+ \((.+)\) = (\h{64}|\h{128})\r?$/).to_h)
      # A list for one file may give the dated name that `latest` links to.
      sum = sums[file_name.b] || (sums.values.first if sums.size == 1)
      sum or raise Error, "#{@checksums} has no SHA-256 or SHA-512 checksum for #{file_name}"
    end

    def add_image(machine, scratch, sum)
      machine.ui.output("Making a box from the cloud image #{file_name}")
      image = download(machine, @image, File.join(scratch, "box.img"))
      verify(image, sum) if sum
      machine.box = machine.env.boxes.add(CloudImage.pack(image, file_name), name, "0")
    rescue Vagrant::Errors::BoxAlreadyExists
      # Another run was quicker.
      machine.box = machine.env.boxes.find(name, :libvirt, "0")
    end

    def verify(image, sum)
      actual = Digest(algorithm(sum).upcase).file(image).hexdigest
      return if actual.casecmp?(sum)

      raise Error, "#{file_name} has the checksum #{actual}, not #{sum}. " \
                   "It is damaged, or its publisher has replaced it."
    end

    def download(machine, source, target)
      if source.include?("://")
        Vagrant::Util::Downloader.new(source, target, download_options(machine)).download!
      else
        FileUtils.copy_file(source, target)
      end
      target
    rescue Vagrant::Errors::DownloaderError, SystemCallError => e
      raise Error, "cannot fetch #{source}: #{e.message}"
    end

    # What a user has set for boxes, such as a proxy's certificate, holds for images too.
    def download_options(machine)
      vm = machine.config.vm
      options = %i[ca_cert ca_path client_cert insecure location_trusted].to_h do |option|
        [option, vm.public_send("box_download_#{option}")]
      end
      extra = vm.box_extra_download_options if vm.respond_to?(:box_extra_download_options)
      options.merge(ui: machine.ui, box_extra_download_options: extra)
    end
  end
end
