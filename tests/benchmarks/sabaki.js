// Counts the groups in atari at every position with Sabaki's packages. Usage: node sabaki.js < files
const fs = require('fs')
const sgf = require('@sabaki/sgf')
const Board = require('@sabaki/go-board')

function groupsInAtari(board) {
  const seen = new Set()
  let count = 0
  for (let y = 0; y < board.height; y++) {
    for (let x = 0; x < board.width; x++) {
      if (board.get([x, y]) === 0 || seen.has(y * 64 + x)) continue
      for (const [cx, cy] of board.getChain([x, y])) seen.add(cy * 64 + cx)
      if (board.getLiberties([x, y]).length === 1) count++
    }
  }
  return count
}

let total = 0
for (const path of fs.readFileSync(0, 'utf8').split('\n').filter(Boolean)) {
  let node = sgf.parse(fs.readFileSync(path, 'latin1'))[0]
  let board = Board.fromDimensions(Number(node.data.SZ?.[0] ?? 19))
  for (; node; node = node.children[0]) {
    const {data} = node
    for (const [name, sign] of [['AE', 0], ['AB', 1], ['AW', -1]]) {
      for (const vertex of (data[name] ?? []).flatMap(sgf.parseCompressedVertices)) {
        board.set(vertex, sign)
      }
    }
    for (const [name, sign] of [['B', 1], ['W', -1]]) {
      if (data[name]) board = board.makeMove(sign, sgf.parseVertex(data[name][0]))
    }
    if (['AE', 'AB', 'AW', 'B', 'W'].some(name => data[name])) total += groupsInAtari(board)
  }
}
console.log(total)
