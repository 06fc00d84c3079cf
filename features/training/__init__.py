"""Render for CNN: fine-tune a backbone on synthetic images, and save it as an ordinary model."""
