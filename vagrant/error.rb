module Gpuprov
  # Vagrant prints its own kind of error without a backtrace.
  class Error < Vagrant::Errors::VagrantError
    attr_reader :error_message

    def initialize(message)
      @error_message = message.gsub(%r{://[^/@\s]+@}, "://") # a URL may hold a password
      super()
    end
  end
end
