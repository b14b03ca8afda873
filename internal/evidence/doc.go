// Package evidence holds the tests that judge check from outside: against a model of the source language, against
// mutants of correct code, and against its own unreduced search. By default they run a seeded slice; with -full they
// run the campaigns that docs/evidence.md reports.
package evidence
