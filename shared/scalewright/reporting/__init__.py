"""What all the HTML reports share. A report is one page, which loads nothing and runs no script."""
