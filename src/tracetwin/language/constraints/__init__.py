"""What a call must satisfy. A constraint does not know how the application says no."""
