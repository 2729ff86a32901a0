"""How the gangs of a namespace share its ResourceQuotas."""
