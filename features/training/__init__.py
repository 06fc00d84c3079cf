"""Render for CNN: fine-tune a backbone on synthesised photos, and save it as an ordinary model."""
