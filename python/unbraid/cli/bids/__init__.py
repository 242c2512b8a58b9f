"""`clean` on a BIDS study: a model for each subject and session, and a derivative as output."""
