"""Prisma: its schema language, and the DDL that Prisma Migrate makes of it."""
