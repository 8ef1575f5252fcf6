# Two people are each other's manager.
MANAGERS = { ada: :grace, grace: :ada }.freeze

def manager_of(person)
  MANAGERS[person]
end

def find_chief(start)
  person = start
  person = manager_of(person) while MANAGERS.key?(person)
  person
end

puts "ready"
$stdout.flush
find_chief(:ada)
