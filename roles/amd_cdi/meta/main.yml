description: CDI files that follow AMD's driver
