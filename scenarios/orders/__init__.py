"""Order logs, as warehouse management systems export them."""
