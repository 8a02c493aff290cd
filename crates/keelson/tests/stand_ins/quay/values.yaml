tag: "1"
fromChart: old
