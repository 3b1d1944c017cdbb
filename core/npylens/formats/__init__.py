"""A folder for each format. `readers` and `writers` hold the tables that list them."""
