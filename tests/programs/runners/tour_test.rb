require "minitest/autorun"

class TourTest < Minitest::Test
  i_suck_and_my_tests_are_order_dependent!

  def test_a_walk = warn("walked")
  def test_climb = Process.kill(:ABRT, $$) && sleep
end
