@rem npm scripts say "exec" so that signals reach Node and not a shell. Windows lacks that command, and finds this.
@%*
