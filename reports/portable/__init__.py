"""Reports that are safe to post in public: their model, export and import."""
