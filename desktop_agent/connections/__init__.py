"""Read-only connections to databases, warehouses and S3."""
