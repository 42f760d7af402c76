"""What a guard can tell about a credential that hookkit.secrets has found."""
