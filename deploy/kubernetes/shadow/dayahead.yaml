mode: shadow
store: /var/lib/dayahead/dayahead.db
clusters:
  - name: kueue
    kueue: {}
