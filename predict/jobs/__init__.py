"""Many pictures at once, as the commands run them: requests in, outcomes out."""
