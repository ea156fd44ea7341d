package catalog

// LearnSites tells Track what minutes of traffic would: that the sites are stored.
func LearnSites(c *Catalog, sites []string) {
	for _, site := range sites {
		c.tracker.learn(c.tracker.hash(site))
	}
}
