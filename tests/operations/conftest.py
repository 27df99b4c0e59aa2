from console_kit import new_page, signed_in, site
from store_kit import replica

__all__ = ["new_page", "replica", "signed_in", "site"]
