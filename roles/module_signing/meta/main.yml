description: The site's key pair, with which DKMS signs its modules
