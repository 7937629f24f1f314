"""Process features. They depend on earlier commits, so the ordered reducer computes them."""
