"""What Footfall saves in a .blend: walks, locks and cycles, with their objects and their strips."""
