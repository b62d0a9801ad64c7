"""The few kinds of chart. Each draws itself as SVG, at whatever width it is given."""
