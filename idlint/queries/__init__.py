"""The application's queries: where they are, what they ask for, and how the engine plans them."""
