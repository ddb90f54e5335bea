"""The networks of Nassar, Jafar and Rahhal (2020)."""
