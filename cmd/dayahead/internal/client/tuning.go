package client

// maxAnswerBytes bounds what is read from a server, which may not be Dayahead at all.
const maxAnswerBytes = 64 << 20
