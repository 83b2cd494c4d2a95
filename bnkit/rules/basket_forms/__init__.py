"""The forms in which people hold baskets, each read into `Baskets` or refused."""
