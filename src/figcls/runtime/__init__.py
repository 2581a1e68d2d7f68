"""What is not particular to figures: files, threads, devices, the console and the work folder."""
