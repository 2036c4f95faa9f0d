"""From findings and their figures to advice: what is new, how severe, in which order, and what to do."""
