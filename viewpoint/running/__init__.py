"""The running of jobs: folders, outputs, threads, clusters and the terminal."""
