"""What every layer uses: errors, progress, threads, wording and limits."""
