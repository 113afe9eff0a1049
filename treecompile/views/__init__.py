"""Ways to see a tree: text, rules, pictures and a report."""
