"""Tables, pictures and HTML made from results."""
