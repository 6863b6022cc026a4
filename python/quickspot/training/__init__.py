"""Training: Python draws samples, mines and weighs them; the core searches and scans."""
