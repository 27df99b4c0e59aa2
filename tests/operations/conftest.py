from store_kit import replica

__all__ = ["replica"]
