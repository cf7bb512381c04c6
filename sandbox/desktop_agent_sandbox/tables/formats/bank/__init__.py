"""What banks give for download: OFX, CAMT and MT940. Money that comes in is positive."""
