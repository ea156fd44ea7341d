// Package crashtest holds the tests that scripts/crash-test runs on real processes.
package crashtest
