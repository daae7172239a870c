"""What a site stores: tables, their migrations, and the status that stages leave for each other."""
