"""What a skeleton is: which bones are leg lengths, how it stands, and which bones take keys. numpy only."""
