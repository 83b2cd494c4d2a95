"""Which columns an analysis may rest on: ids, giveaways and groups."""
