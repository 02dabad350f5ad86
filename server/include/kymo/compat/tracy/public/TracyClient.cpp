// Programs compile or include this file to get Tracy's client. Kymo's server is in its library.
