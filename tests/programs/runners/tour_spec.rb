RSpec.describe "A tour" do
  it("is walked") { warn "walked" }

  %w[hills alps].each do |route|
    it("climbs the #{route}") { Process.kill(:ABRT, $$) && sleep if route == "alps" }
  end
end
