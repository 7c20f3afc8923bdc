"""What everything else is built on: parameters, queries, results, lessons, languages and notation."""
