# Calls, blocks, hashes, strings, sorting, regular expressions, garbage and large integers.
def fibonacci(n) = n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2)

Node = Struct.new(:left, :right) do
  def size = left ? 1 + left.size + right.size : 1
end

def tree(depth) = depth.zero? ? Node.new : Node.new(tree(depth - 1), tree(depth - 1))

random = Random.new(1)
words = Array.new(120_000) { random.rand(40_000).to_s(36) + "ing" * random.rand(3) }
text = words.join(" ")
p fibonacci(32)
p Array.new(8) { tree(15).size }.sum
p words.tally.sort_by { |word, count| [-count, word] }.first(3)
p text.scan(/\b[a-f]\w+ing\b/).size, text.gsub(/ing/, "ed").upcase.sum
p (1..1_500_000).sum { |n| Math.sqrt(n).floor ^ n }
p (1..6_000).inject(:*).to_s.size
$stdout.flush
